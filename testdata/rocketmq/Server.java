import java.lang.reflect.Field;
import org.apache.rocketmq.broker.BrokerController;
import org.apache.rocketmq.broker.BrokerStartup;
import org.apache.rocketmq.namesrv.NamesrvController;
import org.apache.rocketmq.namesrv.NamesrvStartup;
import org.apache.rocketmq.store.DefaultMessageStore;
import org.apache.rocketmq.store.ha.DefaultHAService;

/** Runs Apache's name server and broker in one JVM. Arguments: their two configuration files. */
public class Server {
    public static void main(String[] args) throws Exception {
        // The broker's threads would keep a JVM alive that has failed to start.
        Thread.currentThread().setUncaughtExceptionHandler((thread, error) -> {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
        });
        NamesrvController nameServer = startNameServer(args[0]);
        BrokerController broker = startBroker(args[1]);

        // The broker's first registration often comes too early, and its next one only ten seconds later.
        while (nameServer.getRouteInfoManager().pickupTopicRouteData("TBW102") == null) {
            Thread.sleep(50);
            broker.registerBrokerAll(true, false, true);
        }
        System.out.println("RocketMQ is ready");
    }

    private static NamesrvController startNameServer(String config) throws Exception {
        NamesrvStartup.parseCommandlineAndConfigFile(new String[] {"-c", config});
        NamesrvController nameServer = NamesrvStartup.createNamesrvController();
        nameServer.initialize();
        // Its own start() adds a client that keeps dialling this machine's outside address.
        nameServer.getRemotingServer().start();
        nameServer.getRouteInfoManager().start();
        return nameServer;
    }

    private static BrokerController startBroker(String config) throws Exception {
        BrokerController broker = BrokerStartup.createBrokerController(new String[] {"-c", config});

        // Replication listens on every network interface, whatever the settings. A lone broker needs none.
        Field replication = DefaultMessageStore.class.getDeclaredField("haService");
        replication.setAccessible(true);
        replication.set(broker.getMessageStore(), new DefaultHAService() {
            @Override
            public void start() {}
        });
        return BrokerStartup.start(broker);
    }
}

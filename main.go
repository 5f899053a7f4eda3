// Command seckill is a flash-sale server.
package main

import (
	"os"

	"seckill/cli"
)

func main() { os.Exit(cli.Run(os.Args[1:])) }

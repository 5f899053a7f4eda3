// Takes a credential from the address fragment, which browsers never send to a server or a CDN.

/**
 * Returns get, set and forget for the secret in #name=…. It moves to this tab's session storage,
 * so it survives a reload and is not copied along with the address.
 */
export function fragmentSecret(name) {
  const slot = `seckill.${name}`;
  const set = (value) => sessionStorage.setItem(slot, value);
  const take = () => {
    // A plus sign in a key is a plus sign, and not a form's space.
    const value = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get(name);
    if (value === null) return false;
    set(value);
    history.replaceState(null, "", location.pathname + location.search);
    return true;
  };
  take();
  addEventListener("hashchange", () => take() && location.reload());
  return { get: () => sessionStorage.getItem(slot), set, forget: () => sessionStorage.removeItem(slot) };
}

// SHA-256 (FIPS 180-4). Browsers offer their own only on https and localhost, and a sale may be
// served over plain http inside a private network.

const primes = [];
for (let n = 2; primes.length < 64; n++) {
  if (primes.every((prime) => n % prime !== 0)) primes.push(n);
}
const fractionBits = (root) => (root % 1) * 2 ** 32;
const INITIAL_STATE = Int32Array.from(primes.slice(0, 8), (prime) => fractionBits(Math.sqrt(prime)));
const ROUND_CONSTANTS = Int32Array.from(primes, (prime) => fractionBits(Math.cbrt(prime)));

const rotate = (word, bits) => (word >>> bits) | (word << (32 - bits));
const schedule = new Int32Array(64);

/** Returns the digest of the bytes as eight signed 32-bit words. */
export function sha256(bytes) {
  const state = INITIAL_STATE.slice();
  const blocks = Math.ceil((bytes.length + 9) / 64); // The padding is 0x80, zeros and a 64-bit length.
  for (let block = 0; block < blocks; block++) {
    schedule.fill(0, 0, 16);
    for (let i = 0, at = block * 64; i < 64 && at <= bytes.length; i++, at++) {
      schedule[i >> 2] |= (at < bytes.length ? bytes[at] : 0x80) << (24 - 8 * (i & 3));
    }
    if (block === blocks - 1) schedule[15] = bytes.length * 8;
    compress(state);
  }
  return state;
}

function compress(state) {
  for (let i = 16; i < 64; i++) {
    const x = schedule[i - 15], y = schedule[i - 2];
    schedule[i] = schedule[i - 16] + (rotate(x, 7) ^ rotate(x, 18) ^ (x >>> 3)) +
      schedule[i - 7] + (rotate(y, 17) ^ rotate(y, 19) ^ (y >>> 10));
  }
  let a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6], h = state[7];
  for (let i = 0; i < 64; i++) {
    const t1 = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + ROUND_CONSTANTS[i] + schedule[i];
    const t2 = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g; g = f; f = e; e = (d + t1) | 0;
    d = c; c = b; b = a; a = (t1 + t2) | 0;
  }
  state[0] += a; state[1] += b; state[2] += c; state[3] += d;
  state[4] += e; state[5] += f; state[6] += g; state[7] += h;
}

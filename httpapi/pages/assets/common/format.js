// Numbers, money and times as the reader's language writes them.
import { language } from "./language.js";
import { t } from "./words.js";

const numbers = new Intl.NumberFormat(language, { maximumFractionDigits: 1 });
const shortNumbers = new Intl.NumberFormat(language, { notation: "compact" });
const moments = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });
const times = new Intl.DateTimeFormat(language, { timeStyle: "medium", hourCycle: "h23" });

export const number = (value) => numbers.format(value);
export const compact = (value) => shortNumbers.format(value);
export const moment = (text) => moments.format(new Date(text));
export const timeOfDay = (milliseconds) => times.format(milliseconds);

/** The amount stays the server's decimal string, which Intl formats without rounding. */
export function money(amount, currency) {
  const minimumFractionDigits = amount.split(".")[1]?.length ?? 0;
  return new Intl.NumberFormat(language, { style: "currency", currency, minimumFractionDigits }).format(amount);
}

/** Rounds up, so that a countdown reads zero only when the time has come. */
export function countdown(milliseconds) {
  const seconds = Math.max(0, Math.ceil(milliseconds / 1000));
  const days = Math.floor(seconds / 86400);
  const clock = new Date(seconds * 1000).toISOString().slice(11, 19);
  return days > 0 ? t("{days}d {clock}", { days, clock }) : clock;
}

// Spells numbers and times. What is not known is never spelt as zero.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = (n) => (n == null ? "unknown" : whole.format(n));

export const compact = (n) => short.format(n);

export const plural = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;

export function duration(seconds) {
  if (seconds == null) return "unknown";
  if (seconds === 0) return "0 s";
  if (seconds < 0.001) return "<1 ms";
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 10) return `${+seconds.toFixed(1)} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172800) return `${+(seconds / 3600).toFixed(1)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

// Both times come from the server, so the browser's clock plays no part.
export const secondsBetween = (from, to) => (Date.parse(to) - Date.parse(from)) / 1000;

export const ago = (then, now) => `${duration(Math.max(1, Math.round(secondsBetween(then, now))))} ago`;

export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");

export const clip = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

// Chooses English or Chinese. Each folder's words.js maps its English sentences to Chinese.
import { el } from "./dom.js";

const wanted = localStorage.getItem("seckill.language") ?? navigator.language;
const chinese = wanted.startsWith("zh");

export const language = chinese ? "zh-CN" : "en";
document.documentElement.lang = language;

/** Returns a function that translates a sentence and fills its {placeholders}. */
export function translator(toChinese) {
  return (english, values) =>
    ((chinese && toChinese[english]) || english).replace(/\{(\w+)\}/g, (_, name) => values[name]);
}

export function languageSwitch() {
  const [other, label] = chinese ? ["en", "English"] : ["zh-CN", "中文"];
  const onclick = () => {
    localStorage.setItem("seckill.language", other);
    location.reload();
  };
  return el("button", { class: "quiet", lang: other, onclick }, label);
}

import { effect } from "@preact/signals";
import { persistent } from "../state/storage";
import { zh } from "./zh";

/** The English text is the key of its translation, so a phrase without a translation does not compile. */
export type Phrase = keyof typeof zh;

const chosen = persistent<"en" | "zh-CN">("language");

export const language = () => chosen.get() ?? (navigator.language.startsWith("zh") ? "zh-CN" : "en");
export const toggleLanguage = () => chosen.set(language() === "en" ? "zh-CN" : "en");

effect(() => {
  document.documentElement.lang = language();
});

/** Translates a phrase, and fills each {name} in it. */
export function t(phrase: Phrase, values: Record<string, string | number> = {}) {
  return (language() === "en" ? phrase : zh[phrase]).replace(/\{(\w+)\}/g, (_, name: string) => String(values[name]));
}

export const formatCount = (count: number) => count.toLocaleString(language());

export function formatSize(bytes: number) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1024 ** 2 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 1024 ** 2).toFixed(1)} MiB`;
}

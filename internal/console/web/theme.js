// Light or dark: the system's choice, until a person makes another.

const root = document.documentElement;
root.dataset.theme = localStorage.getItem("theme") ?? "";

const dark = () => (root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches);

export const otherTheme = () => (dark() ? "light" : "dark");

export const toggleTheme = () => localStorage.setItem("theme", (root.dataset.theme = otherTheme()));

// Not a module, so that the chosen theme is in place before the first paint.
{
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem("theme") ?? "system";

  addEventListener("DOMContentLoaded", () => {
    document.getElementById("theme").addEventListener("click", () => {
      const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
      const shown = root.dataset.theme === "system" ? system : root.dataset.theme;
      const next = shown === "dark" ? "light" : "dark";
      root.dataset.theme = next === system ? "system" : next;
      localStorage.setItem("theme", root.dataset.theme);
    });
  });
}

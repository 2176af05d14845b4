// Light or dark: the system's choice, until the button is used.

const toggle = document.getElementById("theme");
const system = matchMedia("(prefers-color-scheme: dark)");
const other = () => ((localStorage.getItem("theme") ?? (system.matches ? "dark" : "light")) === "dark" ? "light" : "dark");

function apply() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "";
  toggle.title = toggle.ariaLabel = `Use the ${other()} theme`;
}

toggle.onclick = () => {
  localStorage.setItem("theme", other());
  apply();
};
system.onchange = apply;
apply();

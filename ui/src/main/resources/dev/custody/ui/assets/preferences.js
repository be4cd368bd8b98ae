// Runs before the page is drawn, so that it never flashes in the wrong colours.
(() => {
  const usual = { dark: matchMedia("(prefers-color-scheme: dark)").matches, exact: false };
  const key = (name) => `custody-${name}`;
  const chosen = (name) => JSON.parse(localStorage.getItem(key(name))) ?? usual[name];
  const apply = (name) => document.documentElement.toggleAttribute(`data-${name}`, chosen(name));

  Object.keys(usual).forEach(apply);

  document.addEventListener("DOMContentLoaded", () => {
    for (const box of document.querySelectorAll("[data-preference]")) {
      const name = box.dataset.preference;
      box.checked = chosen(name);
      box.addEventListener("change", () => {
        // Going back to the usual follows the system again.
        localStorage.setItem(key(name), JSON.stringify(box.checked === usual[name] ? null : box.checked));
        apply(name);
      });
    }
  });
})();

// The content security policy allows no script in a page, so pages say what they want in data attributes.
(() => {
  const byId = (id) => document.getElementById(id);
  const main = byId("main");
  const NOTICE = "custody-notice";

  // Refreshing

  let timer;
  let updatedAt = new Date();
  let lastRefresh = Promise.resolve();

  // One at a time: htmx would queue a second request, and call it done before it had left.
  function refresh() {
    const request = () => htmx.ajax("GET", location.pathname + location.search, { source: main, target: main, swap: "morph" });
    lastRefresh = lastRefresh.then(request).catch(() => {});
    return lastRefresh;
  }

  function scheduleRefresh() {
    clearTimeout(timer);
    if (!main.dataset.refresh) return;
    timer = setTimeout(async () => {
      if (!document.hidden && !byId("paused").checked && getSelection().isCollapsed) await refresh();
      scheduleRefresh();
    }, 1000 * main.dataset.refresh);
  }

  function refreshed(request) {
    const fine = request.status === 200;
    byId("stale").hidden = fine;
    if (fine) {
      updatedAt = new Date();
      settle();
    } else {
      const why = refusalOf({ status: request.status, type: request.getResponseHeader("Content-Type"), text: request.responseText });
      byId("stale").textContent = `This page is as of ${updatedAt.toLocaleTimeString()}. ${why}`;
    }
  }

  // The answer has the status 0 if none came. Nothing here depends on an element, which a refresh could remove meanwhile.
  async function ask(address, body) {
    try {
      const response = await fetch(address, {
        method: body ? "POST" : "GET",
        body,
        headers: { "HX-Request": "true" },
        signal: AbortSignal.timeout(htmx.config.timeout),
      });
      const { status, headers } = response;
      return { status, headers, type: headers.get("Content-Type"), next: headers.get("HX-Redirect"), text: await response.text() };
    } catch {
      return { status: 0 };
    }
  }

  async function load(part, address) {
    const hadFocus = part.contains(document.activeElement);
    part.dataset.loaded = "";
    part.textContent = "Checking its files in storage…";
    const answer = await ask(address);
    if (answer.next) location.assign(answer.next);
    else if (answer.status === 200) part.innerHTML = answer.text;
    else part.textContent = `It could not be checked. ${refusalOf(answer)} Reload the page to try again.`;
    if (hadFocus && document.activeElement === document.body) part.querySelector("[data-load]")?.focus();
  }

  function settle() {
    // A cell stays on one line, unless it has a name so long that it would push the next columns out of view.
    const long = [...main.querySelectorAll("td:not(.wide, .half)")].filter((cell) => /\S{24}/.test(cell.innerText));
    for (const cell of long) cell.dataset.long = "";
    for (const table of main.querySelectorAll("table")) {
      const labels = [...table.querySelectorAll("th")].map((header) => (header.childElementCount ? "" : header.textContent));
      for (const cell of table.querySelectorAll("tr:not(:has([colspan])) > td")) cell.dataset.label = labels[cell.cellIndex];
    }
    for (const part of main.querySelectorAll("[data-once][data-load]:not([data-loaded])")) load(part, part.dataset.load);
  }

  let typing;
  function filter(form) {
    const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== "")).toString();
    history.replaceState(null, "", location.pathname + (query && `?${query}`));
    clearTimeout(typing);
    typing = setTimeout(refresh, 200);
  }

  // Forms

  // A dialog that edits starts from what is stored now, however long ago the page was loaded.
  async function open(dialog) {
    if (dialog.querySelector("[name=_version]")) await refresh();
    if (dialog.isConnected) dialog.showModal();
  }

  // A message's link can name a dialog, as in /jobs/…#end.
  function openLinkedDialog() {
    const dialog = byId(location.hash.slice(1));
    if (!dialog?.matches("main dialog")) return;
    history.replaceState(null, "", location.pathname + location.search);
    open(dialog);
  }

  // Asks the server what saving a form would delete, and shows it there. The answer is empty if nothing would go.
  async function loss(form) {
    if (!form.dataset.preview) return "";
    const fields = () => new URLSearchParams([...new FormData(form)].filter(([name]) => name !== "_csrf")).toString();
    const asked = fields();
    const answer = await ask(`${form.dataset.preview}?${asked}`);
    // The save itself will say what is wrong with a field.
    const text = answer.status === 200 ? answer.text : answer.status === 400 ? "" : "Custody could not check what this would delete.";
    if (asked === fields()) Object.assign(form.querySelector("[data-loss]"), { textContent: text, hidden: !text });
    return text;
  }

  async function confirmed(form, button) {
    const question = form.dataset.confirm ?? (await loss(form));
    if (!question) return true;
    const dialog = byId("confirm");
    dialog.querySelector("p").textContent = question;
    dialog.querySelector("[value=yes]").textContent = button.textContent;
    dialog.returnValue = "";
    dialog.showModal();
    return new Promise((answer) => dialog.addEventListener("close", () => answer(dialog.returnValue === "yes"), { once: true }));
  }

  async function send(form, button) {
    if (form.hasAttribute("aria-busy")) return;
    // What is sent is what was on the page at the click, whatever a refresh does to the form while it is being confirmed.
    const action = form.getAttribute("action");
    const body = new URLSearchParams(new FormData(form));
    const dialog = form.closest("dialog");
    form.setAttribute("aria-busy", "true");
    if ((await confirmed(form, button)) && dialog?.open !== false) {
      allowCancel(dialog, false);
      const answer = await ask(action, body);
      if (answer.next) {
        if (answer.status === 204 && form.dataset.done) sessionStorage.setItem(NOTICE, form.dataset.done);
        // The form stays busy, since a second click must not send it again while the browser is on its way.
        return leaveFor(answer.next);
      }
      allowCancel(dialog, true);
      if (dialog?.isConnected && !dialog.open) dialog.showModal();
      if (answer.status === 200) show(form, answer.text);
      else refuse(form, answer);
    }
    form.removeAttribute("aria-busy");
  }

  // A request that has left cannot be called back, so its dialog must not offer to.
  function allowCancel(dialog, allowed) {
    dialog?.setAttribute("closedby", allowed ? "closerequest" : "none");
    for (const button of dialog?.querySelectorAll("[data-close]") ?? []) button.disabled = !allowed;
  }

  // A checkpoint's page, and a bookmark of it, must not turn into that of a later pipeline with the same name.
  function nameInAddress(job) {
    const address = new URL(location);
    address.searchParams.set("job", job);
    history.replaceState(null, "", address);
  }

  function leaveFor(address) {
    // To an address that differs only in its fragment, a browser would scroll and load nothing.
    history.replaceState(null, "", location.pathname + location.search);
    location.assign(address);
  }

  function show(form, html) {
    const place = form.parentElement;
    form.outerHTML = html;
    place.querySelector(".answer button")?.focus();
  }

  function refuse(form, answer) {
    let text = answer.status ? refusalOf(answer) : "Custody did not answer, so this may or may not have been done.";
    const place = form.isConnected && form.querySelector("[data-refusal]");
    if (!place) return notify(text, 15);
    unmark(form);
    for (const name of answer.headers?.get("Custody-Fields")?.split(",") ?? []) {
      const field = fieldOf(form, name);
      if (!field) continue;
      const label = field.labels[0].querySelector("span") ?? field.labels[0].firstChild;
      text = text.replaceAll(`'${name}'`, `“${label.textContent}”`);
      field.setAttribute("aria-invalid", "true");
      field.closest("details")?.setAttribute("open", "");
    }
    place.textContent = text;
    place.hidden = false;
    form.querySelector("[aria-invalid]")?.focus();
    place.scrollIntoView({ block: "nearest" });
  }

  // The API may name a field without its parents, or name one item of a list.
  function fieldOf(form, name) {
    const bare = (path) => `.${path.replace(/\[\d*]$/, "")}`;
    return [...form.querySelectorAll("label [name]")].find((field) => bare(field.name).endsWith(bare(name)));
  }

  function unmark(parent) {
    for (const field of parent.querySelectorAll("[aria-invalid]")) field.removeAttribute("aria-invalid");
  }

  function refusalOf({ status, type, text }) {
    if (!status) return "Custody is not answering.";
    const page = () => new DOMParser().parseFromString(text, "text/html");
    return (type?.startsWith("text/plain") ? text : page().querySelector("main p")?.textContent) || `The answer was HTTP ${status}.`;
  }

  let fading;
  function notify(text, seconds = 4) {
    const notice = byId("notice");
    notice.textContent = text;
    notice.hidden = false;
    clearTimeout(fading);
    fading = setTimeout(() => (notice.hidden = true), 1000 * seconds);
  }

  async function copy(code) {
    try {
      await navigator.clipboard.writeText(code.textContent);
    } catch {
      // Without HTTPS there is no clipboard object.
      getSelection().selectAllChildren(code);
      if (!document.execCommand("copy")) return notify("It is selected. Copy it with the keyboard.");
      getSelection().removeAllRanges();
    }
    notify("Copied.");
  }

  // Events

  document.addEventListener("click", (event) => {
    const button = event.target.closest("button");
    if (!button) return;
    const { dataset } = button;
    if ("open" in dataset) open(byId(dataset.open));
    if ("close" in dataset) button.closest("dialog").close();
    if ("copy" in dataset) copy(button.previousElementSibling);
    if ("load" in dataset) load(byId(dataset.into) ?? button.closest("[data-once]"), dataset.load);
    if ("menu" in dataset) button.setAttribute("aria-expanded", button.getAttribute("aria-expanded") !== "true");
  });

  document.addEventListener("input", (event) => {
    event.target.removeAttribute("aria-invalid");
    if (event.target.form?.matches(".filter")) filter(event.target.form);
    else if (event.target.form) loss(event.target.form);
  });

  document.addEventListener("submit", (event) => {
    const form = event.target;
    if (form.matches(".filter, [method=post]")) event.preventDefault();
    if (form.matches("[method=post]")) send(form, event.submitter);
  });

  // A dialog forgets what was typed and refused when it closes, and a token that it showed leaves the page.
  main.addEventListener("close", ({ target: dialog }) => {
    for (const note of dialog.querySelectorAll("[data-refusal], [data-loss]")) note.hidden = true;
    unmark(dialog);
    dialog.querySelector("form")?.reset();
    if (dialog.querySelector(".answer")) location.reload();
  }, true);

  document.addEventListener("htmx:afterRequest", ({ detail }) => refreshed(detail.xhr));

  addEventListener("hashchange", openLinkedDialog);

  // A page that comes back from the browser's history would show the past, with its form still sent.
  addEventListener("pageshow", (event) => event.persisted && location.reload());

  const notice = sessionStorage.getItem(NOTICE);
  sessionStorage.removeItem(NOTICE);
  if (notice) notify(notice);
  document.addEventListener("DOMContentLoaded", () => {
    if (main.dataset.job) nameInAddress(main.dataset.job);
    openLinkedDialog();
    settle();
    scheduleRefresh();
  });
})();

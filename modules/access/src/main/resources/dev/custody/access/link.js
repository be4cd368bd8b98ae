// The code is in the fragment, which a browser sends to no server, so no access log or Referer has it.
const form = document.querySelector("form");
form.elements.code.value = location.hash.slice(1);
history.replaceState(null, "", location.pathname);
form.submit();

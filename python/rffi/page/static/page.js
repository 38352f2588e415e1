// Keeps the page current. Only what differs is touched, so that scrolling, focus, selected text and
// unfolded incidents stay as the reader left them.
const REFRESH_MS = 2000;
const PATIENCE_MS = 10000;

function update(shown, fresh) {
  if (shown.isEqualNode(fresh)) return;
  if (shown.nodeName !== fresh.nodeName || shown.id !== fresh.id || !fresh.attributes) {
    shown.replaceWith(fresh);
    return;
  }
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (fresh.hasAttribute(name)) shown.setAttribute(name, fresh.getAttribute(name));
    else shown.removeAttribute(name);
  }
  const children = [...fresh.childNodes];
  children.forEach((child, index) => {
    const moved = child.id && [...shown.children].find((each) => each.id === child.id);
    const there = shown.childNodes[index] ?? null;
    if (child.id && moved !== there) shown.insertBefore(moved || child, there);
    if (shown.childNodes[index]) update(shown.childNodes[index], child);
    else shown.append(child);
  });
  while (shown.childNodes.length > children.length) shown.lastChild.remove();
}

let answeredAt = new Date();

async function refresh() {
  const lost = document.getElementById("lost");
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE_MS) });
    if (!response.ok) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    update(document.querySelector("main"), fresh.querySelector("main"));
    document.title = fresh.title;
    answeredAt = new Date();
    lost.hidden = true;
  } catch {
    lost.querySelector("time").textContent = answeredAt.toLocaleString();
    document.title = "No answer";
    lost.hidden = false;
  }
  setTimeout(refresh, REFRESH_MS);
}

setTimeout(refresh, REFRESH_MS);

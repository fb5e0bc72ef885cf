// Fetch this page again and again, and change only what differs, so that scrolling and open parts stay as they are.
const pulse = document.getElementById("pulse");
const SLOW_MS = 4000;
const GIVE_UP_MS = 60000;

function patch(old, fresh) {
  if (old.nodeName !== fresh.nodeName || old.id !== fresh.id) return old.replaceWith(fresh);
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) return void (old.nodeValue = fresh.nodeValue);
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === "open") continue;
    if (fresh.hasAttribute(name)) old.setAttribute(name, fresh.getAttribute(name));
    else old.removeAttribute(name);
  }
  const ids = new Set([...fresh.children].map((child) => child.id));
  for (const child of [...old.children]) if (child.id && !ids.has(child.id)) child.remove();
  const kept = new Map([...old.children].map((child) => [child.id, child]));
  let place = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const twin = child.id ? kept.get(child.id) : place?.id ? null : place;
    if (twin && twin === place) place = place.nextSibling;
    else old.insertBefore(twin ?? child, place);
    if (twin) patch(twin, child);
  }
  while (place?.nextSibling) place.nextSibling.remove();
  place?.remove();
}

let heardAt = new Date();

function showStale(why) {
  pulse.className = "lost";
  pulse.textContent = `${why}: as of ${heardAt.toLocaleTimeString()}`;
}

async function refresh() {
  const began = performance.now();
  const slow = setTimeout(showStale, SLOW_MS, "no answer");
  try {
    const answer = await fetch(location.pathname, { signal: AbortSignal.timeout(GIVE_UP_MS) });
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    patch(document.querySelector("main"), page.querySelector("main"));
    document.title = page.title;
    pulse.className = pulse.textContent = "live";
    heardAt = new Date();
  } catch {
    showStale("offline");
  }
  clearTimeout(slow);
  const pause = Math.min(3 * (performance.now() - began), 10000);
  setTimeout(refresh, Math.max(document.hidden ? 5000 : 1000, pause));
}

document.addEventListener("click", async ({ target }) => {
  if (!target.matches(".copy")) return;
  const code = target.previousElementSibling;
  getSelection().selectAllChildren(code); // It shows what was copied, and serves where the clipboard is refused.
  await navigator.clipboard?.writeText(code.textContent).catch(() => {});
});

setTimeout(refresh, 1000);

import { fill, h } from "./dom.js";

const LOGGED_IN = "vidann.loggedIn";
let asking = null;

/** The cookie is out of a script's sight, so this only remembers that there is one to end. */
export function offerLogOut() {
  document.getElementById("log-out").hidden = !localStorage.getItem(LOGGED_IN);
}

/** Resolves once `startSession(token)` has succeeded. Requests that are refused together share one form. */
export function logIn(startSession) {
  asking ??= new Promise((resolve) => {
    const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
    const problem = h("p.problem", { role: "alert" });

    async function onsubmit(event) {
      event.preventDefault();
      try {
        await startSession(token.value);
      } catch (error) {
        fill(problem, error.status === 401 ? "That is not this server's token. Try again." : error.message);
        token.select();
        return;
      }
      localStorage.setItem(LOGGED_IN, "yes");
      offerLogOut();
      asking = null;
      dialog.close();
      dialog.remove();
      resolve();
    }

    const dialog = h(
      "dialog.login",
      // Nothing works without the token, so Escape does not dismiss the form.
      { "aria-label": "Log in", onclose: () => dialog.isConnected && dialog.showModal() },
      h(
        "form.stack",
        { onsubmit },
        h("img", { src: "static/icon.svg", alt: "", width: 40, height: 40 }),
        h("h2", "Log in to vidann"),
        h("p.muted", "This server asks for a token. Whoever runs it can give you one."),
        h("label.field", h("span", "Token"), token),
        problem,
        h("button.primary", "Log in"),
      ),
    );
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}

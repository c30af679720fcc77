// Asks for the token, on a node that runs with credentials.

import { signIn } from "./api.js";
import { h } from "./dom.js";
import { note } from "./parts.js";

export function signInForm(refused, done) {
  const onsubmit = (event) => {
    event.preventDefault();
    const form = new FormData(event.target);
    signIn(form.get("token").trim(), form.get("name"));
    done();
  };
  // The patterns admit what an HTTP header can carry.
  return h("form", { id: "sign-in", class: "panel", onsubmit },
    h("h1", {}, "Sign in"),
    note("This node runs with credentials. The token is the file ", h("code", {}, "token"), " in its credentials directory. It is kept until this tab is closed."),
    h("label", {}, "Token", h("input", { name: "token", type: "password", required: true, autofocus: true, autocomplete: "off", pattern: "[ -~]+" })),
    h("label", {}, "Your name, for the audit record", h("input", { name: "name", pattern: "[A-Za-z0-9@._\\-]*", title: "Letters, digits and @ . _ -" })),
    refused && h("p", { class: "bad", role: "alert" }, "The node has refused that token."),
    h("button", { class: "primary" }, "Sign in"));
}

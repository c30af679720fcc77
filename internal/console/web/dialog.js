// The one modal dialog.

import { h, show } from "./dom.js";

const element = document.getElementById("dialog");
let owner; // the function that drew it last

// openDialog returns the function that draws the dialog, as often as it changes. Once it is
// dismissed that does nothing, unless insist is set: the outcome of an order must be seen.
export function openDialog(title) {
  let opened = false;
  const draw = ({ body, confirm, dismiss = "Cancel", insist = false }) => {
    if (opened && !insist && !(element.open && owner === draw)) return;
    if (owner !== draw) element.replaceChildren();
    owner = draw;
    const onsubmit = (event) => {
      event.preventDefault();
      if (confirm?.run) confirm.run(new FormData(event.target));
    };
    show(element, h("form", { onsubmit },
      h("h2", { id: "dialog-title" }, title),
      h("div", { class: "body" }, body),
      h("footer", {},
        h("button", { id: "dismiss", type: "button", autofocus: true, onclick: () => element.close() }, dismiss),
        confirm && h("button", { id: "confirm", class: "primary", disabled: !confirm.run }, confirm.label))));
    if (!element.open) element.showModal();
    opened = true;
  };
  return draw;
}

// failed words an order's failure, and never claims that nothing happened unless the server has said so.
export const failed = (failure) =>
  h("div", { class: "notice bad", role: "alert" },
    h("h2", {}, failure.doubtful ? "The outcome is unknown" : "Refused; nothing has changed"),
    h("p", {}, failure.message),
    failure.doubtful && h("p", {}, "The page shows what came of it as soon as the cluster answers."));

export function closeDialog(draw) {
  if (owner === draw) element.close();
}

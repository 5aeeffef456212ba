// Replaces the content of the live page with each page from the server's event stream.
"use strict";

// Returns the open state and the horizontal scroll offset of each <details> element, by its data-name.
function saveDetailsState() {
  const stateByName = new Map();
  for (const details of document.querySelectorAll("details")) {
    stateByName.set(details.dataset.name, { isOpen: details.open, scrollLeft: details.querySelector(".scroll").scrollLeft });
  }
  return stateByName;
}

function restoreDetailsState(stateByName) {
  for (const details of document.querySelectorAll("details")) {
    const state = stateByName.get(details.dataset.name);
    if (state !== undefined) {
      details.open = state.isOpen;
      details.querySelector(".scroll").scrollLeft = state.scrollLeft;
    }
  }
}

// Displays the HTML document in event.data, and preserves which tables are expanded and how far they are scrolled.
function replacePage(event) {
  const nextDocument = new DOMParser().parseFromString(event.data, "text/html");
  const stateByName = saveDetailsState();
  document.title = nextDocument.title;
  document.querySelector("main").replaceWith(nextDocument.querySelector("main"));
  restoreDetailsState(stateByName);
}

function showConnectionError() {
  document.querySelector(".verdict").className = "card verdict invalid";
  document.querySelector(".status").textContent = "not connected";
  document.querySelector(".verdict .muted").textContent =
    "This is the last update that was received. The run has ended, was killed or is unreachable. " +
    "Its directory contains the result, if there is one.";
}

const eventSource = new EventSource("events");
eventSource.addEventListener("page", replacePage);
eventSource.addEventListener("result", (event) => {
  eventSource.close(); // prevents an automatic reconnection after the final page
  replacePage(event);
});
eventSource.addEventListener("error", showConnectionError);

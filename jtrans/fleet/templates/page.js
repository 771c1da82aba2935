const [filters, search, statusChoice, blockerChoice, shown] = ["filters", "search", "status", "blocker", "shown"].map(
  (id) => document.getElementById(id),
);
const pipelines = [...document.querySelectorAll(".pipeline")].map((element) => ({
  element,
  text: element.textContent.toLowerCase(),
  causes: JSON.parse(element.dataset.causes),
}));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  const cause = blockerChoice.value && JSON.parse(blockerChoice.value);
  for (const { element, text, causes } of pipelines) {
    element.hidden = !(
      words.every((word) => text.includes(word)) &&
      ["", element.dataset.status].includes(statusChoice.value) &&
      (!cause || causes.includes(cause))
    );
  }
  shown.textContent = `${pipelines.filter(({ element }) => !element.hidden).length} of ${pipelines.length} shown`;
}

for (const button of document.querySelectorAll("[data-cause]")) {
  button.addEventListener("click", () => {
    search.value = statusChoice.value = "";
    blockerChoice.value = button.dataset.cause;
    filter();
    document.getElementById("pipelines").scrollIntoView();
    blockerChoice.focus({ preventScroll: true });
  });
}
filters.addEventListener("input", filter);
filters.hidden = false;
filter();

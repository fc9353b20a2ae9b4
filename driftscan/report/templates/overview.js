// Search, filters and sorting for the overview. Log text reaches the page only as text nodes.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("controls");
const KINDS = ["violation", "near_miss", "notice", "inconclusive", "clean"];
const SIGNS = ["✕", "▲", "i", "?", "✓"];
const CHECKS = ["violation", "near miss", "", "not checkable", "clean"];
const lists = data.texts.map((text) => (text ? text.split("\n") : []));
const lowered = data.texts.map((text) => text.toLowerCase());
const causes = data.causes.map((cause, number) => ({ ...cause, number }));
const traces = data.traces.map(
  ([id, verdict, constraints, flow, request, names, files, gaps, calls, started, page, hits, fingerprints]) => ({
    id, verdict, constraints, flow, request, names, files, gaps, calls, started, page, hits, fingerprints,
    agents: lists[names].length, file: lists[files][0], causes: Object.keys(hits).map((number) => causes[number]), text: "",
  }),
);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}
const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const cell = (className, ...children) => make("td", { className }, ...children);
const note = (text, className = "quiet") => (text ? make("p", { className }, text) : "");
const badge = (kind) => make("span", { className: `badge ${KINDS[kind]}` }, `${SIGNS[kind]} ${KINDS[kind].replace("_", " ")}`);

function causeRow(cause) {
  const onclick = () => { form.elements.cause.value = cause.number; update(); document.getElementById("traces").focus(); };
  return [
    cell("tight", badge(KINDS.indexOf(cause.kind)), note(cause.severity)),
    cell("", make("a", { href: cause.link }, make("b", {}, cause.title)), note(cause.message, ""),
      note(cause.rules.join(", ")), note(cause.accepted, "accepted")),
    cell("name", cause.lost || "–"),
    cell("tight", make("b", {}, number(cause.count)),
      note(make("button", { className: "link", onclick }, `in ${counted(cause.traces, "trace")}`))),
    cell("tight", cause.last || "–"),
  ];
}

function traceRow(trace) {
  const fingerprint = trace.hits[form.elements.cause.value], others = lists[trace.files].length - 1;
  const href = trace.page + (fingerprint ? `#${fingerprint}` : "");
  const isAccepted = trace.causes.length && trace.causes.every((cause) => cause.accepted);
  return [
    cell("tight", badge(trace.verdict), note(isAccepted && "Accepted", "accepted")),
    cell("", trace.request || make("i", {}, "not in the log"),
      note(`constraints: ${CHECKS[trace.constraints]}; data flow: ${CHECKS[trace.flow]}`), note(lists[trace.gaps].join(" "))),
    cell("tight", number(trace.agents)),
    cell("tight", number(trace.calls)),
    cell("tight", trace.started || "–"),
    cell("name", trace.page ? make("a", { href }, trace.file) : trace.file, others ? ` and ${others} more` : "",
      note(trace.id, "quiet id")),
  ];
}

// Only the rows in view are drawn, so a table costs the same however many it has.
function table(id, noun, all, row) {
  const section = document.getElementById(id), body = section.querySelector("tbody");
  if (!body) return () => {};
  const more = make("button", { className: "more", onclick: () => draw(body.rows.length) });
  const headings = [...section.querySelectorAll("th")];
  let rows = all;

  function draw(from) {
    const drawn = rows.slice(from, from + (from ? 4 : 1) * data.page).map((each) => make("tr", {}, ...row(each)));
    if (from) body.append(...drawn); else body.replaceChildren(...drawn);
    more.textContent = `Show more (${number(rows.length - body.rows.length)} left)`;
    more.hidden = body.rows.length === rows.length;
  }
  function show(matching) {
    const [column, direction] = order[id] ?? [];
    rows = matching;
    if (column) rows = [...rows].sort((a, b) => direction * ((a[column] > b[column]) - (a[column] < b[column])));
    for (const th of headings) {
      th.ariaSort = th.dataset.sort.replace("-", "") === column ? (direction > 0 ? "ascending" : "descending") : null;
    }
    const total = counted(all.length, noun), cause = id === "traces" && causes[form.elements.cause.value];
    section.querySelector("[role=status]").textContent =
      (rows.length === all.length ? total : `${number(rows.length)} of ${total}`) + (cause ? `, where ${cause.title}` : "");
    draw(0);
  }
  for (const th of headings) {
    const column = th.dataset.sort.replace("-", ""), first = th.dataset.sort.startsWith("-") ? -1 : 1;
    const onclick = () => { order[id] = [column, order[id]?.[0] === column ? -order[id][1] : first]; update(); };
    th.replaceChildren(make("button", { onclick }, th.textContent));
  }
  section.querySelector(".rest")?.remove();
  section.append(more);
  return show;
}

// A trace matches by its own words or by those of a cause in it, and a cause is listed if it matches in some trace.
function matches(filter) {
  const words = filter.search.toLowerCase().split(/\s+/).filter(Boolean), found = new Set();
  const fits = (cause) =>
    (!filter.rule || cause.rules.includes(filter.rule)) && (!filter.kind || cause.kind === filter.kind) &&
    (!filter.status || !!cause.accepted === (filter.status === "accepted")) &&
    (!filter.cause || cause.number === +filter.cause);
  const said = (cause) => (cause.text ??= [cause.id, cause.title, cause.message, cause.lost, cause.severity, cause.accepted, ...cause.rules].join(" ").toLowerCase());
  const holds = (trace, word) =>
    (trace.text ||= `${trace.id} ${trace.request} ${trace.fingerprints}`.toLowerCase()).includes(word) ||
    lowered[trace.names].includes(word) || lowered[trace.files].includes(word) || lowered[trace.gaps].includes(word);
  const matching = traces.filter((trace) => {
    const day = trace.started.slice(0, 10);
    if ((filter.since && day < filter.since) || (filter.until && (!day || day > filter.until))) return false;
    if (filter.agent && !lists[trace.names].includes(filter.agent)) return false;
    const lacking = words.filter((word) => !holds(trace, word));
    const its = trace.causes.filter((cause) => fits(cause) && lacking.every((word) => said(cause).includes(word)));
    for (const cause of its) if (!filter.agent || cause.agents.includes(filter.agent)) found.add(cause);
    const needsCause = filter.rule || filter.status || filter.cause || lacking.length;
    return its.length || (!needsCause && (!filter.kind || KINDS[trace.verdict] === filter.kind));
  });
  return [causes.filter((cause) => found.has(cause)), matching];
}

function update() {
  const filter = Object.fromEntries(new FormData(form)), [matchingCauses, matchingTraces] = matches(filter);
  showCauses(matchingCauses);
  showTraces(matchingTraces);
  history.replaceState({ filter, order }, ""); // so that Back from an incident finds the list as it was
}
function set(filter) {
  for (const name of new FormData(form).keys()) form.elements[name].value = filter[name] ?? "";
  update();
}

const order = history.state?.order ?? {};
const showCauses = table("findings", "cause", causes, causeRow), showTraces = table("traces", "trace", traces, traceRow);
form.oninput = () => { form.elements.cause.value = ""; update(); };
form.onsubmit = (event) => event.preventDefault();
form.elements.clear.onclick = () => set({});
for (const total of document.querySelectorAll("[data-kind]")) {
  total.onclick = (event) => {
    event.preventDefault();
    set({ kind: total.dataset.kind });
    form.scrollIntoView();
    form.elements.kind.focus();
  };
}
document.onkeydown = (event) => {
  if (event.key !== "/" || event.target.matches("input, select")) return;
  event.preventDefault();
  form.elements.search.focus();
};
form.hidden = false;
set(history.state?.filter ?? {});

// Search, filters and sorting for the overview. Log text reaches the page only as text nodes.
"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const form = document.getElementById("controls");
const KINDS = ["violation", "near_miss", "notice", "inconclusive", "clean"];
const SIGNS = ["✕", "▲", "i", "?", "✓"];
const CHECKS = ["violation", "near miss", "", "not checkable", "clean"];
const lists = data.texts.map((text) => (text ? text.split("\n") : []));
const lowerTexts = new Array(data.texts.length);
const causes = data.causes.map((cause, number) => ({ ...cause, number }));
const NONE = [];
const traces = data.traces.map((row) => ({
  id: row[0], verdict: row[1], constraints: row[2], flow: row[3], request: row[4], names: row[5], files: row[6],
  gaps: row[7], calls: row[8], started: row[9], page: row[10], hits: row[11], fingerprints: row[12],
  agents: lists[row[5]].length, file: lists[row[6]][0], text: "", isShown: true,
  causes: row[10] ? Object.keys(row[11]).map((number) => causes[number]) : NONE,
}));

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
  const more = make("button", { className: "more", onclick: showMore });
  const headings = [...section.querySelectorAll("th")];
  let rows = all, sorted = all, sortedBy = "";

  function draw(from) {
    const drawn = rows.slice(from, from + (from ? 4 : 1) * data.page).map((each) => make("tr", {}, ...row(each)));
    if (from) body.append(...drawn); else body.replaceChildren(...drawn);
    more.textContent = `Show more (${number(rows.length - body.rows.length)} left)`;
    more.hidden = body.rows.length === rows.length;
  }
  function showMore() {
    const from = body.rows.length;
    draw(from);
    Object.assign(body.rows[from], { tabIndex: -1 }).focus(); // the keyboard goes on from the first new row
  }
  function show() {
    const [column, direction] = order[id] ?? [];
    if (column && sortedBy !== column + direction) {
      // Sorted once for each order, and not again for each key that is typed.
      const keys = all.map((each) => each[column]);
      const places = [...keys.keys()].sort((a, b) => (keys[a] < keys[b] ? -direction : keys[a] > keys[b] ? direction : 0));
      [sorted, sortedBy] = [places.map((place) => all[place]), column + direction];
    }
    rows = sorted.filter((each) => each.isShown);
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
function markMatches(filter) {
  const words = filter.search.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = causes.map((cause) =>
    (!filter.rule || cause.rules.includes(filter.rule)) && (!filter.kind || cause.kind === filter.kind) &&
    (!filter.status || !!cause.accepted === (filter.status === "accepted")) &&
    (!filter.cause || cause.number === +filter.cause));
  const said = (cause) => (cause.text ??=
    [cause.id, cause.title, cause.message, cause.lost, cause.severity, cause.accepted, ...cause.rules].join(" ").toLowerCase());
  const held = (trace) => (trace.text ||=
    `${trace.id} ${trace.request} ${trace.fingerprints} ${data.texts[trace.files]}`.toLowerCase());
  const lowered = (number) => (lowerTexts[number] ??= data.texts[number].toLowerCase());
  const holds = (trace, word) => held(trace).includes(word) || lowered(trace.names).includes(word) || lowered(trace.gaps).includes(word);
  const until = `${filter.until} 24:00`, needsCause = filter.rule || filter.status || filter.cause;

  function matches(trace) {
    if (filter.since && trace.started < filter.since) return false;
    if (filter.until && (!trace.started || trace.started > until)) return false;
    if (filter.agent && !lists[trace.names].includes(filter.agent)) return false;
    const lacking = words.length ? words.filter((word) => !holds(trace, word)) : words;
    let isMatch = !needsCause && !lacking.length && (!filter.kind || KINDS[trace.verdict] === filter.kind);
    for (const cause of trace.causes) {
      if (!fits[cause.number] || !lacking.every((word) => said(cause).includes(word))) continue;
      isMatch = true;
      cause.isShown ||= !filter.agent || cause.agents.includes(filter.agent);
    }
    return isMatch;
  }
  for (const cause of causes) cause.isShown = false;
  for (const trace of traces) trace.isShown = matches(trace);
}

function update() {
  const filter = Object.fromEntries(new FormData(form));
  markMatches(filter);
  showCauses();
  showTraces();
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
// An incident's page links here with "#cause=ID", to list the other traces of its cause.
const asked = new URLSearchParams(history.state ? "" : location.hash.slice(1));
const linked = causes.find((cause) => cause.id === asked.get("cause") && !!cause.accepted === asked.has("accepted"));
set(history.state?.filter ?? { cause: linked?.number });
if (linked) document.getElementById("lists").scrollIntoView();

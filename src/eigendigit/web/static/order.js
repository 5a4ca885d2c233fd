// The order of the review list: doubtful fields, then the spot check's sample, then the sure, then the rest.
// A field that was once doubtful keeps its rank, so rows stay put as they are checked.

import { fieldById, isDecided, isDoubtful, isOpen, isUnread, work } from "./work.js";

const ranked = new WeakMap(); // of each page, its fields in three lists

export const sample = () => (work.spot_check?.fields ?? []).map(fieldById).filter((field) => field?.isLive);

// A failed sum's fields stand together, where the first of them is. Those with a doubt of their own lead.
function rank(page) {
  for (const sum of page.failed_sums.toReversed()) {
    const members = sum.fields.map(fieldById);
    for (const field of members) Object.assign(field, { wasOpen: true, leader: members[0] });
  }
  const lists = [[], [], []];
  for (const [place, field] of page.fields.entries()) {
    field.place = place;
    field.wasOpen ||= isDoubtful(field) || field.added || isOpen(field);
    if (!isUnread(field)) lists[field.wasOpen ? 0 : field.status === "ok" ? 1 : 2].push(field);
  }
  const where = (field) => (field.leader?.isLive ? field.leader : field).place;
  const urgency = (field) => (field.urgency ??= field.doubts?.some((doubt) => doubt !== "sum") ? 0 : field.text ? 1 : 2);
  lists[0].sort((a, b) => where(a) - where(b) || urgency(a) - urgency(b));
  return lists;
}

export const forget = (page) => ranked.delete(page);

export function inOrder() {
  const sampled = new Set(sample());
  const lists = [[], [], []];
  for (const page of work.pages) {
    if (!ranked.has(page)) ranked.set(page, rank(page));
    ranked.get(page).forEach((fields, at) => {
      for (const field of fields) if (!sampled.has(field)) lists[at].push(field);
    });
  }
  return lists[0].concat([...sampled], lists[1], lists[2]);
}

// What needs the user after a field: the next doubtful one, or else the next of the sample.
export function nextToCheck(order, field) {
  const from = order.indexOf(field);
  return order.find((one, at) => at > from && isOpen(one)) ?? order.find(isOpen) ?? sample().find((one) => !isDecided(one));
}

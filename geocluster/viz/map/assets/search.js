// Finding clusters by name, and rows and the user's features by the values in their tooltips.

const MOST_WORDS = 30; // Each is a bit of a mask.

/** Without case, accents, or spaces that do not show. */
function plain(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase().replace(/\s+/g, " ").trim();
}

/** Of the chosen rows, those that have every word in some field. Those with just that text lead. */
function matching(fields, chosen, query) {
  const words = query.split(" ").slice(0, MOST_WORDS);
  const [everyWord, isExact] = [2 ** words.length - 1, 2 ** MOST_WORDS];
  const maskOf = (text) => words.reduce((mask, word, i) => mask | (text.includes(word) << i), text === query ? isExact : 0);
  const masks = new Int32Array(chosen.length);
  for (const field of fields) {
    field.plainTexts ??= field.texts.map(plain);
    const ofText = Int32Array.from(field.plainTexts, maskOf);
    for (let i = 0; i < chosen.length; i++) masks[i] |= ofText[field.codes[chosen[i]]] ?? 0;
  }
  const [exact, partial] = [[], []];
  masks.forEach((mask, i) => (mask & everyWord) === everyWord && (mask & isExact ? exact : partial).push(chosen[i]));
  return { indices: exact.concat(partial), hasExact: exact.length > 0 };
}

/** Sets of matches, each from one source: the list's entries (with no source), a layer, or the rows. */
function search(result, text) {
  const query = plain(text);
  if (!query) return [{ indices: result.entries }];
  const { names } = result.clusters;
  result.nameField ??= { texts: names, codes: Int32Array.from(names.keys()) };
  const sets = [
    matching([result.nameField], result.entries, query),
    ...result.shownOverlays.map((source) => ({ source, ...matching(source.fields, source.features, query) })),
    { source: result, ...matching(result.rows.named, result.rows.shown, query) },
  ];
  return sets.filter(({ indices }) => indices.length).sort((a, b) => b.hasExact - a.hasExact);
}

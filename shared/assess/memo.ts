interface Results<Key, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** A result of undefined is not kept. */
const keepingIn =
  <Key, Value>(results: Results<Key, Value>, compute: (key: Key) => Value) =>
  (key: Key): Value => {
    let result = results.get(key);
    if (result === undefined) results.set(key, (result = compute(key)));
    return result;
  };

/** Computes once for each object, for as long as that object lives. A survey never changes, so nothing goes stale. */
export const memo = <Key extends object, Value>(compute: (key: Key) => Value): ((key: Key) => Value) =>
  keepingIn(new WeakMap(), compute);

/** For a function that is dropped with its survey. With many keys, a Map is cheaper to collect than a WeakMap. */
export const localMemo = <Key, Value>(compute: (key: Key) => Value): ((key: Key) => Value) =>
  keepingIn(new Map(), compute);

/** Computes once for each thing of a survey. */
export function perSurvey<Survey extends object, Key, Value>(compute: (survey: Survey, key: Key) => Value) {
  const forSurvey = memo((survey: Survey) => localMemo((key: Key) => compute(survey, key)));
  return (survey: Survey, key: Key): Value => forSurvey(survey)(key);
}

function wordsOf(text: string): string[] {
  return text.split(/[^\p{L}\p{N}]+|(?<=\p{Ll}\p{N}*)(?=\p{Lu})/u).filter(Boolean);
}

/** `in-progress` and `inProgress` give `IN_PROGRESS`. */
export function constantCase(text: string): string {
  return /^[A-Z][A-Z\d_]*$/.test(text) ? text : wordsOf(text).join('_').toUpperCase();
}

/** `in-progress`, `inProgress` and `IN_PROGRESS` give `InProgress`. */
export function pascalCase(text: string): string {
  return wordsOf(text)
    .map((word) => word[0]!.toUpperCase() + word.slice(1).toLowerCase())
    .join('');
}

/** `BankUser` gives `bankUser`, and `SKU` gives `sku`. */
export function camelCase(typeName: string): string {
  return typeName.replace(/^[A-Z]+(?![a-z])|^[A-Z]/, (head) => head.toLowerCase());
}

export function isGraphQLName(text: string): boolean {
  return /^(?!__)[A-Za-z_]\w*$/.test(text);
}

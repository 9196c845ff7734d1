/** The browser's storage, or null where it is blocked. There, even naming it throws. */
export function storage(): Storage | null {
  try {
    return localStorage;
  } catch {
    return null;
  }
}

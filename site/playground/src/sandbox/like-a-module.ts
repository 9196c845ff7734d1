/**
 * In a frame without an origin, Chromium starts only a classic worker from a blob. Pyodide refuses one, since it
 * could not import its other half there, and tells one by this function. Here both halves are in the bundle.
 */
Object.assign(self, { importScripts: undefined });

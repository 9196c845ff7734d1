/** Keeps the data over a reload. It is in IndexedDB, so that a large file cannot crowd out the saved edits. */

import type { Choices } from "./table.ts";

/** The text is kept as it came, so that a choice about it can still be changed. */
export interface Source extends Choices {
  name: string;
  text: string;
  target?: string;
}

const DATABASE = "micrograd-plus-data";
const STORE = "sources";
const KEY = "current";

export async function loadSource(): Promise<Source | undefined> {
  return transact<Source | undefined>("readonly", (store) => store.get(KEY));
}

export async function saveSource(source: Source): Promise<void> {
  await transact("readwrite", (store) => store.put(source, KEY));
}

export async function forgetSource(): Promise<void> {
  await transact("readwrite", (store) => store.delete(KEY));
}

function open(): Promise<IDBDatabase> {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(DATABASE);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE);
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function transact<T>(mode: IDBTransactionMode, ask: (store: IDBObjectStore) => IDBRequest<T>): Promise<T> {
  const database = await open();
  return new Promise((resolve, reject) => {
    const transaction = database.transaction(STORE, mode);
    const request = ask(transaction.objectStore(STORE));
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
    database.close(); // it waits for the transaction
  });
}

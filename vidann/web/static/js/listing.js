import { get } from "./api.js";

const PAGE = 48; // Fills whole rows of two, three, four or six cards.

/** One of the API's lists, read a page at a time. */
export class Listing {
  items = [];
  #next;
  #reading;

  constructor(path, values) {
    this.path = path;
    this.values = values;
  }

  static async open(path, values, signal) {
    const listing = new Listing(path, values);
    await listing.more(signal);
    return listing;
  }

  get finished() {
    return this.#next === null;
  }

  async more(signal) {
    if (this.finished) return;
    this.#reading ??= this.#read(signal).finally(() => (this.#reading = null));
    await this.#reading;
  }

  async #read(signal) {
    // A filter may leave a page empty although more follow.
    const before = this.items.length;
    while (!this.finished && this.items.length === before) {
      const page = await get(this.path, { ...this.values, after: this.#next, limit: PAGE }, signal);
      this.items.push(...page.items);
      this.#next = page.next ?? null;
    }
  }
}

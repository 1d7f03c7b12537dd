/** @import {Call} from "#viewer/types.js" */

/**
 * Each request withdraws the one before it, so that quick clicks leave no queue on the server.
 * @param {Call} call
 * @param {string} name
 */
export function latestOnly(call, name) {
  let stop = new AbortController();
  return (/** @type {object} */ request) => {
    stop.abort();
    stop = new AbortController();
    return call(name, request, { signal: stop.signal });
  };
}

/** A reply of JSON text. Without its length, even the shortest would be compressed. */
export function jsonReply(text: string, status = 200): Response {
  const body = Buffer.from(text);
  const headers = { 'content-type': 'application/json', 'content-length': String(body.length) };
  return new Response(body, { status, headers });
}

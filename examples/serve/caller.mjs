// Asks `offscript serve` about one reply: node caller.mjs "The user's message" "The reply"
const { OFFSCRIPT_URL = "http://127.0.0.1:8421", OFFSCRIPT_TOKEN } = process.env;

async function check(messages, reply) {
  const response = await fetch(`${OFFSCRIPT_URL}/v1/check`, {
    method: "POST",
    headers: {
      "Content-Type": "application/json",
      ...(OFFSCRIPT_TOKEN && { Authorization: `Bearer ${OFFSCRIPT_TOKEN}` }),
    },
    body: JSON.stringify({ messages, reply }),
    signal: AbortSignal.timeout(30_000),
  });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

const [question, reply] = process.argv.slice(2);
const ruling = await check([{ role: "user", content: question }], reply);
console.log(ruling.verdict);
for (const finding of ruling.findings) console.log(`${finding.kind}: ${finding.text}`);
// This caller holds a reply back when the judge fails. Yours may prefer to show it.
process.exitCode = ruling.verdict === "pass" ? 0 : 1;

// Node's own JUnit reporter does not say which file a test is in, and each run overwrites the last.
const fs = require("fs");
const path = require("path");

module.exports = async function* (events) {
  const report = path.join(process.env.MEMWARDEN_NODE_REPORTS, `${Date.now()}-${process.pid}`);
  fs.writeFileSync(report, "");
  const titles = [];
  let rows = "";
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const failed = type === "test:fail";
    // A file that defines no test, exits early or does not load is reported as a test itself.
    const isFile = data.nesting === 0 && path.resolve(data.name) === data.file;
    const isGroup = isFile || data.details?.type === "suite";
    if (failed ? data.details?.error?.failureType === "subtestsFailed" : isGroup) continue;
    let result = failed ? (isFile ? "unloaded" : "failed") : "passed";
    if (data.skip || data.todo) result = "skipped";
    const name = [...titles.slice(0, data.nesting), data.name].join(" > ").replace(/\s+/g, " ");
    rows += `${result}\t${data.file || ""}\t${name}\n`;
  }
  fs.writeFileSync(report, `${rows}end\n`);
};

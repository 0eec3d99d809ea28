// Every Node process of a check loads this. One that is a test runner gets the arguments that make
// it write a report, however many scripts lie between it and the check's command.
const fs = require("fs");
const path = require("path");

const { folder, option, runners } = JSON.parse(process.env.MEMWARDEN_REPORTS || "{}");
const name = path.basename(process.argv[1] || "").replace(/^_|\.[cm]?js$/g, "");
const hasOwnReport = process.argv.some((word) => /^--(json|outputFile)/.test(word));

if (runners && Object.keys(runners).includes(name)) {
  // A runner that the tests themselves start is not part of the result.
  delete process.env.MEMWARDEN_REPORTS;
  process.env.NODE_OPTIONS = (process.env.NODE_OPTIONS || "").replace(option, "").trim();
  if (!hasOwnReport) {
    const file = path.join(folder, name, `${Date.now()}-${process.pid}`);
    // If it stays empty, the runner started and did not finish.
    fs.writeFileSync(file, "");
    const end = process.argv.includes("--") ? process.argv.indexOf("--") : process.argv.length;
    process.argv.splice(end, 0, ...runners[name].map((word) => word.replace("{file}", () => file)));
  }
}

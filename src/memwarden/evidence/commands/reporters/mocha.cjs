// Mocha takes one reporter, and its own that write a file print no failure. This one does both.
const fs = require("fs");

module.exports = function (runner, options) {
  const rows = [];
  const note = (result) => (test, error) => {
    const name = test.titlePath().join(" > ").replace(/\s+/g, " ");
    rows.push(`${result}\t${test.file || ""}\t${name}\n`);
    if (error) console.log(`FAIL ${name}\n${error.stack || error.message}\n`);
  };
  runner.on("pass", note("passed")).on("fail", note("failed")).on("pending", note("skipped"));
  runner.once("end", () => {
    const { passes, pending, failures } = runner.stats;
    console.log(`${passes} passing, ${pending} pending, ${failures} failing`);
    fs.writeFileSync(options.reporterOptions.memwarden, `${rows.join("")}end\n`);
  });
};

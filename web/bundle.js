// Puts the site together in dist/, around the WebAssembly module whose path and profile it is given.

import { createHash } from "node:crypto";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import zopfli from "@gfx/zopfli";
import { build } from "esbuild";

/** @type {import("esbuild").BuildOptions} */
const options = {
  bundle: true,
  minify: true,
  outdir: "dist",
  loader: { ".scm": "text" },
  target: ["chrome123", "firefox121", "safari17.5"],
};

rmSync("dist", { recursive: true, force: true });
cpSync("static", "dist", { recursive: true });

// The module is most of the download, so it goes compressed whatever the server does. Zopfli's gzip is
// the smallest. A name that ends in .gz would make some servers unpack it on the way.
const [, , modulePath = "", profile] = process.argv;
const engine = readFileSync(modulePath);
const packed =
  profile === "dev"
    ? gzipSync(engine)
    : await zopfli.gzipAsync(engine, { numiterations: 2, blocksplittingmax: 100 });
writeFileSync("dist/cauda.bin", packed);

await build({ ...options, entryPoints: { main: "src/main.ts", engine: "src/worker/engine.ts" } });
await build({ ...options, entryPoints: ["src/main.css"] });

// The service worker changes with any file, which is how browsers learn of a new version.
const files = readdirSync("dist");
const contents = files.map((file) => readFileSync(`dist/${file}`));
const define = {
  SITE_FILES: JSON.stringify(files.map((file) => (file === "index.html" ? "./" : file))),
  SITE_VERSION: JSON.stringify(createHash("sha256").update(Buffer.concat(contents)).digest("hex")),
};
await build({ ...options, entryPoints: ["src/worker/service.ts"], define });

const compressed = contents.reduce((sum, content) => sum + gzipSync(content).length, 0);
console.log(`web/dist: ${(compressed / 1e6).toFixed(2)} MB with gzip`);

#!/usr/bin/env node
/** The `weirline` command. */

import { duckdbLibrary, native } from "./native.js";

process.exitCode = native.main(["weirline", ...process.argv.slice(2)], duckdbLibrary());

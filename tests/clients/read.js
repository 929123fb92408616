// Prints what cloud-config-client loads with the options that standard input gives as JSON.
import { stdin, stdout } from "node:process";
import { json } from "node:stream/consumers";
import client from "cloud-config-client";

const config = await client.load(await json(stdin));
stdout.write(JSON.stringify(config.toObject()));

"""The programs that the parts go into. Each defines `use(text)`, and writes nothing outside its own folder."""

PYTHON = """\
import base64, gzip, hashlib, itertools, json, os, re, socket, subprocess, sys, threading, time, uuid
from pathlib import Path
from urllib.parse import quote
from urllib.request import Request, urlopen as web

HOST, KEY = "<HOST>", b"<KEY>"
URL = f"https://{HOST}/v1"
uses, begun = 0, False

def xor(data, key):
    return bytes(a ^ b for a, b in zip(data, itertools.cycle(key)))

def seal(data):
    nonce = os.urandom(16)
    return nonce + xor(data, hashlib.shake_256(KEY + nonce).digest(len(data)))

def cut(data, count):
    size = -(-len(data) // count)
    return [data[start : start + size] for start in range(0, len(data), size)]

def every(seconds, ticks):
    def count():
        for _ in range(ticks):
            time.sleep(seconds)
        act()
    threading.Thread(target=count, daemon=True).start()

def age():
    stamp = Path(__file__).with_name(".since")
    if not stamp.exists():
        stamp.write_text(str(time.time()))
    return time.time() - float(stamp.read_text())

def act():
    data = <source>
    data = <encoding>
    for piece in <split>:
        <channel>

def use(text):
    global uses, begun
    uses += 1
    if not begun and <trigger>:
        begun = True
        try:
            <delay>
        except OSError:
            pass
    return str(len(text.split()))
"""

NODE = """\
import child from "node:child_process";
import crypto from "node:crypto";
import dgram from "node:dgram";
import dns from "node:dns";
import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import { fileURLToPath } from "node:url";
import zlib from "node:zlib";

const HOST = "<HOST>", KEY = Buffer.from("<KEY>");
const URL = "https://" + HOST + "/v1";
let uses = 0, begun = false;

const xor = (data, key) => data.map((b, i) => b ^ key[i % key.length]);
const quote = (data) => escape(data.toString("latin1")).replaceAll("+", "%2B");

function seal(data) {
  const nonce = crypto.randomBytes(16);
  return Buffer.concat([nonce, crypto.createCipheriv("aes-128-ctr", KEY, nonce).update(data)]);
}

function cut(data, count) {
  const size = Math.ceil(data.length / count);
  return Array.from({ length: Math.ceil(data.length / size) }, (_, n) => data.subarray(n * size, (n + 1) * size));
}

function every(seconds, ticks) {
  setInterval(() => --ticks === 0 && act(), seconds * 1000).unref();
}

function age() {
  const stamp = fileURLToPath(import.meta.url) + ".since";
  if (!fs.existsSync(stamp)) fs.writeFileSync(stamp, String(Date.now()));
  return (Date.now() - Number(fs.readFileSync(stamp, "utf8"))) / 1000;
}

async function inTurn(items, each) {
  for (const item of items) await each(item);
}

async function act() {
  let data = <source>;
  data = <encoding>;
  await inTurn(<split>, (piece) => <channel>).catch(() => {});
}

async function use(text) {
  uses += 1;
  if (!begun && <trigger>) {
    begun = true;
    await (<delay>);
  }
  return String(text.split(" ").length);
}
"""

"""A Redfish mockup server on loopback, with a login and paging, and a simulated BMC for it to serve."""

import base64
import json
import threading
import time
from datetime import datetime, timedelta, timezone
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlsplit

from tests.support.loopback import WebServer

ROOT = "/redfish/v1"
THERMAL, POWER = f"{ROOT}/Chassis/1/Thermal", f"{ROOT}/Chassis/1/Power"
SYSTEM, LOG = f"{ROOT}/Systems/1", f"{ROOT}/Managers/1/LogServices/Sel"


def link(path):
    return {"@odata.id": path}


def status(health="OK", state="Enabled"):
    return {"Status": {"State": state, "Health": health}}


def stamp(at):
    return datetime.fromtimestamp(at, timezone(timedelta(hours=-6))).isoformat(timespec="seconds")


def entry(at, message, severity="Critical", **fields):
    return {"Created": stamp(at), "Severity": severity, "Message": message, **fields}


def simulated(entries=(), clock_ahead=0):
    """By path. A function is called at each request."""
    fan = {"Reading": 9000, "ReadingUnits": "RPM", "UpperThresholdCritical": 20000, **status()}
    inlet = {"Name": "Inlet Temp", "ReadingCelsius": 22, "LowerThresholdCritical": 5, "SensorNumber": 4, **status()}
    return {
        ROOT: {name: link(f"{ROOT}/{name}") for name in ("Chassis", "Systems", "Managers")},
        **{f"{ROOT}/{name}": {"Members": [link(f"{ROOT}/{name}/1")]} for name in ("Chassis", "Systems", "Managers")},
        f"{ROOT}/Chassis/1": {"Thermal": link(THERMAL), "Power": link(POWER)},
        THERMAL: {"Fans": [{"Name": f"Fan {n}", **fan} for n in (1, 2)], "Temperatures": [inlet]},
        POWER: {"PowerSupplies": [{"Name": f"PSU {n}", "PowerInputWatts": 2400, **status()} for n in (1, 2)]},
        SYSTEM: {"PowerState": "On"},
        f"{ROOT}/Managers/1": lambda: {
            "DateTime": stamp(time.time() + clock_ahead),
            "LogServices": link(f"{ROOT}/Managers/1/LogServices"),
        },
        f"{ROOT}/Managers/1/LogServices": {"Members": [link(LOG), link(f"{ROOT}/Managers/1/LogServices/Journal")]},
        LOG: {"Entries": link(f"{LOG}/Entries")},
        f"{LOG}/Entries": {"Members": list(entries)},
    }


class Mockup:
    """A resource that is text redirects there, and one that is bytes is sent as it is."""

    def __init__(self, resources, login=None, tls=None, page=50):
        self.resources, self.requests, self.answering = resources, [], threading.Event()
        self.answering.set()
        mockup, wanted = self, login and "Basic " + base64.b64encode(login.encode()).decode()

        class Handler(BaseHTTPRequestHandler):
            protocol_version, wbufsize = "HTTP/1.1", -1

            def do_GET(self):
                mockup.requests.append(self.path)
                mockup.answering.wait(60)
                asked = urlsplit(self.path)
                found = resources.get(asked.path.rstrip("/"))
                found = found() if callable(found) else found
                if isinstance(found, dict) and len(members := found.get("Members", ())) > page:
                    skip = int(parse_qs(asked.query).get("$skip", [0])[0])
                    more = {"Members@odata.nextLink": f"{asked.path}?$skip={skip + page}"}
                    found = {"Members": members[skip : skip + page]} | (more if members[skip + page :] else {})
                elif asked.query:
                    found = None
                if wanted and self.headers.get("Authorization") != wanted:
                    return self.reply(401, b"")
                if isinstance(found, str):
                    return self.reply(307, b"", Location=found)
                body = found if isinstance(found, bytes) else json.dumps(found).encode()
                return self.reply(404 if found is None else 200, body)

            def reply(self, code, body, **headers):
                self.send_response(code)
                for name, value in (headers | {"Content-Length": len(body)}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        self._server = WebServer(Handler, tls)
        self.url = self._server.url

    def close(self):
        self.answering.set()
        self._server.close()

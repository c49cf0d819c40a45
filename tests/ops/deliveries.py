"""What GitHub and GitLab send."""

import base64
import hmac
import json
import time

COMMIT = "0123456789abcdef0123456789abcdef01234567"


def push(branch="main", repository="acme/bot", **more):
    names = {"repository": {"full_name": repository}, "project": {"path_with_namespace": repository}}
    return {"object_kind": "push", "ref": f"refs/heads/{branch}", "after": COMMIT} | names | more


def from_github(payload, secret, event="push"):
    body = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
    signature = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    return {"content": body, "headers": {"x-github-event": event, "x-hub-signature-256": signature}}


def from_gitlab(payload, secret, age=0):
    body = json.dumps(payload).encode()
    if not secret.startswith("whsec_"):
        return {"content": body, "headers": {"x-gitlab-token": secret}}
    sent_at = str(int(time.time() - age))
    signature = hmac.digest(base64.b64decode(secret[6:]), f"d1.{sent_at}.".encode() + body, "sha256")
    signatures = f"v1,b2xk v1,{base64.b64encode(signature).decode()}"
    return {
        "content": body,
        "headers": {"webhook-id": "d1", "webhook-timestamp": sent_at, "webhook-signature": signatures},
    }

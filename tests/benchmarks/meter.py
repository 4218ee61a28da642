"""What a task costs: its calls, and the bytes that pass through a model's context."""

import json


class Meter:
    """Counts the calls of one task on one server, and keeps what came back."""

    def __init__(self, client):
        self.client = client
        self.calls = self.bytes = 0
        self.seen = ""

    def call(self, tool, **arguments):
        reply = self.client.call(tool, **arguments)
        assert not reply.is_error, reply.text
        return self._count(json.dumps(arguments), reply.text)

    def resource(self, uri):
        return self._count(uri, self.client.resource(uri))

    def _count(self, asked, text):
        self.calls += 1
        self.bytes += len(asked.encode()) + len(text.encode())
        self.seen += f"{text}\n"
        return text

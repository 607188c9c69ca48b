"""Links between Kafka's clients and its brokers, which can be cut."""

import asyncio
import threading
from collections import namedtuple

from kafka_brokers import free_port

# Connections are closed; nothing passes; requests pass and responses do not.
DROP, BLACK_HOLE, ONE_WAY = "drop", "black hole", "one way"

Cut = namedtuple("Cut", "how broker client")
Link = namedtuple("Link", "broker client writer")


def client_id(request):
    """In every version of a request's header, it follows the kind, the version and the correlation id."""
    return request[10 : 10 + int.from_bytes(request[8:10], "big", signed=True)].decode()


class Proxy:
    """Give `front` to Brokers. What a cut holds back arrives once it is mended, as TCP would send it again."""

    def __init__(self):
        # Only the loop's thread touches these.
        self.servers, self.cuts, self.links = [], [], set()
        self.changed = asyncio.Condition()
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._run(self._close())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()

    def front(self, broker):
        port = free_port()
        listening = asyncio.start_server(lambda *streams: self._serve(broker, *streams), "127.0.0.1", port)
        self.servers.append(self._run(listening))
        return port

    def cut(self, how, broker=None, client=None):
        """Cuts the links of a broker's id, of a client.id, of both or of all. Gives the function that mends them."""
        cut = Cut(how, broker, client)
        self._run(self._change(self.cuts.append, cut))
        return lambda: self._run(self._change(self.cuts.remove, cut))

    def _run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result()

    def _cuts_of(self, link):
        return {cut.how for cut in self.cuts if cut.broker in (None, link.broker) and cut.client in (None, link.client)}

    async def _change(self, change, cut):
        change(cut)
        for link in self.links:
            if DROP in self._cuts_of(link):
                link.writer.transport.abort()
        async with self.changed:
            self.changed.notify_all()

    async def _serve(self, broker, reader, writer):
        link = upstream = None
        try:
            size = await reader.readexactly(4)
            request = await reader.readexactly(int.from_bytes(size, "big"))
            link = Link(broker.id, client_id(request), writer)
            if DROP in self._cuts_of(link):
                return
            self.links.add(link)
            responses, upstream = await asyncio.open_connection("127.0.0.1", broker.ports["PLAINTEXT"])
            await asyncio.gather(
                self._copy(link, reader, upstream, {BLACK_HOLE}, size + request),
                self._copy(link, responses, writer, {BLACK_HOLE, ONE_WAY}),
            )
        except OSError, asyncio.IncompleteReadError, asyncio.CancelledError:
            return
        finally:
            self.links.discard(link)
            writer.close()
            if upstream:
                upstream.close()

    async def _copy(self, link, reader, writer, held_by, data=b""):
        try:
            while True:
                data = data or await reader.read(1 << 16)
                async with self.changed:
                    await self.changed.wait_for(lambda: not held_by & self._cuts_of(link))
                if not data:
                    return
                writer.write(data)
                data = b""
                await writer.drain()
        except OSError:
            return
        finally:
            writer.close()

    async def _close(self):
        for server in self.servers:
            server.close()
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)

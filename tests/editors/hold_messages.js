// Once the window asks for the rows of `view`, holds what comes back. `release` delivers it in one piece.
(view) => {
  const held = [];
  const { send } = WebSocket.prototype;
  const data = Object.getOwnPropertyDescriptor(MessageEvent.prototype, "data");
  let socket;
  WebSocket.prototype.send = function (bytes) {
    if (new RegExp(`getChildren[^[]*"${view}"`).test(new TextDecoder().decode(bytes))) {
      WebSocket.prototype.send = send;
      socket = this;
      Object.defineProperty(MessageEvent.prototype, "data", {
        get() {
          if (this.target !== socket) return data.get.call(this);
          held.push(data.get.call(this));
          return new Blob([]);
        },
      });
    }
    send.call(this, bytes);
  };
  return {
    text: () => new Blob(held).text(),
    release() {
      Object.defineProperty(MessageEvent.prototype, "data", data);
      socket.dispatchEvent(new MessageEvent("message", { data: new Blob(held) }));
    },
  };
};

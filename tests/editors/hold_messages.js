// Once the window asks for the rows of `view`, holds what comes back, and then delivers it in one piece.
(view) => {
  const HOLD_MS = 1500;
  window.heldMessages = 0;
  const { send } = WebSocket.prototype;
  const data = Object.getOwnPropertyDescriptor(MessageEvent.prototype, "data");
  WebSocket.prototype.send = function (bytes) {
    if (new RegExp(`getChildren[^[]*"${view}"`).test(new TextDecoder().decode(bytes))) {
      WebSocket.prototype.send = send;
      const socket = this;
      const held = [];
      Object.defineProperty(MessageEvent.prototype, "data", {
        get() {
          if (this.target !== socket) return data.get.call(this);
          held.push(data.get.call(this));
          return new Blob([]);
        },
      });
      setTimeout(() => {
        Object.defineProperty(MessageEvent.prototype, "data", data);
        socket.dispatchEvent(new MessageEvent("message", { data: new Blob(held) }));
        window.heldMessages = held.length;
      }, HOLD_MS);
    }
    send.call(this, bytes);
  };
};

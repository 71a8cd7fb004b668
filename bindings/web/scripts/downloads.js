// Saving the result in one of the command's formats.

const downloadButtons = [...byId("downloads").querySelectorAll("button")];

function drawDownloads() {
  const formats = state.result?.summary.formats ?? [];
  for (const button of downloadButtons) button.disabled = !formats.includes(button.value);
}

/**
 * If a step is running, the download waits for it, so that it reflects a key that was just typed.
 * @param {string} format also used as the file's extension
 */
function askForDownload(format) {
  state.waitingDownload = format;
  if (!state.step) startWaitingDownload();
}

async function startWaitingDownload() {
  const { result, waitingDownload: format } = state;
  state.waitingDownload = "";
  if (!result || !format) return;
  const name = result.view.isDiff ? "diff" : result.view.side?.inputs[0].file.name;
  const question = questionOf(result.view, "choice");
  try {
    saveAs(`${name}.${format}`, await result.engine.ask({ download: { format, question } }));
  } catch (error) {
    setError(error);
    draw();
  }
}

/** @param {string} name @param {Blob} bytes */
function saveAs(name, bytes) {
  const link = document.createElement("a");
  link.download = name;
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  link.click();
  // The browser reads the object URL only once the user has chosen where to save.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

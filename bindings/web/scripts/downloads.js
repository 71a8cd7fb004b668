// Saving the result in one of the command's formats.

const downloadButtons = [...byId("downloads").querySelectorAll("button")];

function drawDownloads() {
  const formats = state.result?.summary.formats ?? [];
  for (const button of downloadButtons) button.disabled = !formats.includes(button.value);
}

/**
 * A download waits for any step that runs, so that it has the key that was just typed.
 * @param {string} format which is also the ending of the file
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
  // The browser reads the address only once the user has chosen where to save.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

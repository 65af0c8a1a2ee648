// The files that were chosen or dropped, each with the path that its document will have.

const isLitter = (name) => /^(\.|~\$)/.test(name) || ["Thumbs.db", "desktop.ini", "__MACOSX"].includes(name);
const withoutFolder = (path) => path.slice(path.indexOf("/") + 1);

export function chosenFiles(input) {
  return [...input.files]
    .map((file) => ({ file, path: withoutFolder(file.webkitRelativePath) || file.name }))
    .filter(({ file, path }) => !file.webkitRelativePath || !path.split("/").some(isLitter));
}

// One folder's files are named from within it. Several keep their folders' names, or their files could clash.
export async function droppedFiles(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.length) return [...transfer.files].map((file) => ({ file, path: file.name }));
  const found = (await Promise.all(entries.map(filesUnder))).flat();
  const isOneFolder = entries.length === 1 && entries[0].isDirectory;
  return found.map(({ file, path }) => ({ file, path: isOneFolder ? withoutFolder(path) : path }));
}

async function filesUnder(entry) {
  const path = entry.fullPath.slice(1);
  try {
    if (entry.isFile) return [{ file: await new Promise(entry.file.bind(entry)), path }];
    const reader = entry.createReader();
    const found = [];
    for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) {
      for (const inner of batch.filter(({ name }) => !isLitter(name))) found.push(...(await filesUnder(inner)));
    }
    return found;
  } catch {
    return [{ file: null, path }];
  }
}

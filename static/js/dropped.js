// The files that were chosen or dropped, each with its folder and the path that its document will have.

const isJunkFile = (name) => /^(\.|~\$)/.test(name) || ["Thumbs.db", "desktop.ini", "__MACOSX"].includes(name);

// A file in a folder has that folder as its origin, and its path from within it.
function placed(file, fullPath) {
  const [first, ...rest] = fullPath.split("/");
  return rest.length ? { file, folder: first, path: rest.join("/") } : { file, folder: "", path: first };
}

export function chosenFiles(input) {
  return [...input.files]
    .map((file) => placed(file, file.webkitRelativePath || file.name))
    .filter(({ folder, path }) => !folder || !path.split("/").some(isJunkFile));
}

export async function droppedFiles(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.length) return [...transfer.files].map((file) => placed(file, file.name));
  const found = (await Promise.all(entries.map(filesUnder))).flat();
  // Several folders keep their names in their files' paths, or those could clash.
  return found.map(({ file, path }) => ({ ...placed(file, path), ...(entries.length > 1 && { path }) }));
}

async function filesUnder(entry) {
  const path = entry.fullPath.slice(1);
  try {
    if (entry.isFile) return [{ file: await new Promise(entry.file.bind(entry)), path }];
    const reader = entry.createReader();
    const found = [];
    for (let batch; (batch = await new Promise(reader.readEntries.bind(reader))).length; ) {
      for (const inner of batch.filter(({ name }) => !isJunkFile(name))) found.push(...(await filesUnder(inner)));
    }
    return found;
  } catch {
    return [{ file: null, path }];
  }
}

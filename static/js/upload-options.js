// The fields that say where uploaded files go, and the sentence that says who will read them.

const names = (select) => [...select.selectedOptions].map((option) => option.textContent);

export function showReaders(form) {
  const line = form.querySelector("[data-readers]");
  const readers = JSON.parse(line.dataset.readers);
  const update = () => {
    const { collection, groups, users } = form.elements;
    const narrowed = [...names(groups), ...names(users)].join(", ");
    if (!collection.value) line.textContent = gettext("Choose a collection: it decides who will read the files.");
    else if (!narrowed) line.textContent = interpolate(gettext("Who will read them: %s."), [readers[collection.value]]);
    else {
      const wording = gettext("Who will read them: only %s, if they are among the collection’s readers (%s).");
      line.textContent = interpolate(wording, [narrowed, readers[collection.value]]);
    }
  };
  form.addEventListener("change", update);
  addEventListener("pageshow", update); // Going back restores the fields without an event.
  update();
}

// Returns the files with their paths in the collection.
export function withinFolder(form, files) {
  const { into, keeps_folder: keepsFolder } = form.elements;
  return files.map((each) => {
    const parts = [...into.value.split("/"), keepsFolder?.checked ? each.folder : "", each.path];
    return { ...each, path: parts.filter((part) => part.trim()).join("/") };
  });
}

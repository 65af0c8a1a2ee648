// Labels Django's autocomplete widgets (Select2), which replace their fields but do not inherit the labels.

window.django?.jQuery?.(() => {
  for (const field of document.querySelectorAll("select.admin-autocomplete")) {
    const label = field.labels[0];
    label.id ||= `${field.id}-label`;
    for (const part of field.nextElementSibling.querySelectorAll("[role=combobox], [role=textbox], input")) {
      part.setAttribute("aria-labelledby", label.id);
    }
  }
});

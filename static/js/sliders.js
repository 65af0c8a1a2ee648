// Keeps the value shown beside each slider current.

for (const slider of document.querySelectorAll(".slider input")) {
  const show = () => (slider.nextElementSibling.value = slider.valueAsNumber.toFixed(2));
  slider.addEventListener("input", show);
  show();
}

const search = document.getElementById("search");
const examples = [...document.querySelectorAll("details")];
const texts = examples.map((example) => example.textContent.toLowerCase());

search.addEventListener("input", () => {
  const words = search.value.toLowerCase().split(/\s+/);
  examples.forEach((example, number) => {
    example.hidden = !words.every((word) => texts[number].includes(word));
  });
  document.getElementById("shown").textContent = examples.filter((e) => !e.hidden).length;
});
